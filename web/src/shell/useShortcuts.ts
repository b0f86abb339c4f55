import { useEffect } from "react";
import { flushSync } from "react-dom";
import { navigate } from "wouter/use-browser-location";
import { useServer } from "../api/session";
import { sectionsOf } from "./sections";

function isForSomethingElse(event: KeyboardEvent): boolean {
  if (event.ctrlKey || event.metaKey || event.altKey) return true;
  return (
    event.target instanceof Element &&
    event.target.closest("input:not([type=radio], [type=checkbox]), select, textarea, dialog") !== null
  );
}

/** `g` and a letter go to a section, and `/` to the search for jobs. */
export function useShortcuts(): void {
  const { mode } = useServer();
  useEffect(() => {
    let previousKey = "";

    function onKeyDown(event: KeyboardEvent): void {
      if (isForSomethingElse(event)) return;
      const section = previousKey === "g" && sectionsOf(mode).find(({ key }) => key === event.key);
      previousKey = section ? "" : event.key;
      if (section) navigate(section.path);
      if (event.key === "/") {
        event.preventDefault();
        if (location.pathname !== "/jobs") flushSync(() => navigate("/jobs"));
        document.querySelector<HTMLElement>("input[type=search]")?.focus();
      }
    }

    window.addEventListener("keydown", onKeyDown);
    return () => window.removeEventListener("keydown", onKeyDown);
  }, [mode]);
}
