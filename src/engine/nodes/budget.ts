/** How many looks at nodes one question may spend on second thoughts. Each task's first choice is free. */
const SEARCH_BUDGET = 200_000;

export class Budget {
  private left = SEARCH_BUDGET;

  get isSpent(): boolean {
    return this.left < 0;
  }

  spend(looks: number): boolean {
    this.left -= looks;
    return this.left >= 0;
  }
}
