import { useMutation } from "@tanstack/react-query";
import { LogOut } from "lucide-react";
import type { ReactNode } from "react";
import { signOut } from "../api/session";
import { IconButton } from "../ui/Button";
import { openDialog } from "../ui/dialogs";
import { RetryDialog } from "../ui/RetryDialog";

export function SignOutButton(): ReactNode {
  const leaving = useMutation({
    mutationFn: signOut,
    onError: (error) =>
      openDialog((close) => (
        <RetryDialog title="Could not sign out" error={error} retry={signOut} onClose={close}>
          This browser is still signed in: only the server can end a session.
        </RetryDialog>
      )),
  });
  return (
    <IconButton
      label="Sign out"
      icon={LogOut}
      aria-busy={leaving.isPending}
      onClick={() => leaving.mutate()}
    />
  );
}
