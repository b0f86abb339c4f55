import { formatAmount, MEMORY } from "../../../../src/engine/resources/units";
import type { LogPart } from "../../../../src/server/api";
import { plainText } from "./log-text";

/** The most that is fetched at once, in bytes, and kept, in characters. The rest is a download away. */
export const LOG_WINDOW = 200_000;
/** Nothing is dropped while somebody reads, so then it may grow to this. */
const MOST_WHILE_READ = 3 * LOG_WINDOW;
const NEAR_END_PIXELS = 24;

/**
 * A growing log in an element. It edits one text node in place, where React would replace the text and so
 * clear the selection.
 */
export class LogView {
  nextByte = 0;
  /** Its start is not shown. */
  isCut = false;
  private readonly text = new Text();
  private decoder = new TextDecoder();
  /** As it was written: a carriage return or the rest of a colour code may still change how it reads. */
  private openLine = "";

  constructor(private readonly box: HTMLElement) {
    box.replaceChildren(this.text);
  }

  get isFull(): boolean {
    return this.text.length > MOST_WHILE_READ && this.isBeingRead();
  }

  add({ base64, from, to }: LogPart): void {
    const follows = !this.isBeingRead();
    let bytes = Uint8Array.from(atob(base64), (character) => character.charCodeAt(0));
    if (from !== this.nextByte) {
      this.jumpTo(from, follows);
      // It may have landed in the middle of a character.
      bytes = bytes.subarray(
        Math.max(
          0,
          bytes.findIndex((byte) => byte >> 6 !== 0b10),
        ),
      );
    }
    this.nextByte = to;
    if (bytes.length === 0) return;
    this.write(this.decoder.decode(bytes, { stream: true }));
    if (follows) this.follow();
  }

  follow(): void {
    const { text, box } = this;
    if (text.length > LOG_WINDOW) {
      const excess = text.length - LOG_WINDOW;
      const lineEnd = text.data.slice(0, -1).indexOf("\n", excess);
      text.deleteData(0, lineEnd < 0 ? excess : lineEnd + 1);
      this.isCut = true;
    }
    box.scrollTo(0, box.scrollHeight);
  }

  private isBeingRead(): boolean {
    const { scrollHeight, scrollTop, clientHeight } = this.box;
    const selection = getSelection();
    const isSelected = selection?.isCollapsed === false && selection.containsNode(this.text, true);
    return isSelected || scrollHeight - scrollTop - clientHeight > NEAR_END_PIXELS;
  }

  /** The job wrote more than is fetched at once, or its log was emptied. */
  private jumpTo(byte: number, follows: boolean): void {
    this.decoder = new TextDecoder();
    if (follows || byte < this.nextByte) {
      this.text.data = this.openLine = "";
      this.isCut = byte > 0;
    } else {
      this.write(`\n[headway: ${formatAmount(MEMORY, byte - this.nextByte)} are not shown here]\n`);
    }
  }

  private write(output: string): void {
    const { text } = this;
    const lineStart = text.data.lastIndexOf("\n") + 1;
    const written = this.openLine + output;
    const [before, after] = [text.data.slice(lineStart), plainText(written)];
    let same = 0;
    while (same < before.length && before[same] === after[same]) same += 1;
    text.replaceData(lineStart + same, before.length - same, after.slice(same));
    this.openLine = written.slice(written.lastIndexOf("\n") + 1).slice(-MOST_WHILE_READ);
  }
}
