/**
 * The one way to take something back. Whatever is tentative (a step of the search, an imagined future, a pass's
 * decisions until it ends) records here how it is undone.
 */
export class Transaction {
  private readonly undoings: (() => void)[] = [];

  record(undo: () => void): void {
    this.undoings.push(undo);
  }

  checkpoint(): number {
    return this.undoings.length;
  }

  rollback(checkpoint: number): void {
    while (this.undoings.length > checkpoint) this.undoings.pop()?.();
  }

  /** Answers a question about a changed world, and leaves the world as it was. */
  trial<Answer>(ask: () => Answer): Answer {
    const checkpoint = this.checkpoint();
    const answer = ask();
    this.rollback(checkpoint);
    return answer;
  }

  /** Keeps a change only if it gives true. */
  attempt(change: () => boolean): boolean {
    const checkpoint = this.checkpoint();
    const worked = change();
    if (!worked) this.rollback(checkpoint);
    return worked;
  }

  commit(): void {
    if (this.undoings.length > 0) this.undoings.length = 0;
  }
}
