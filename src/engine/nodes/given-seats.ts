/** Checks seats that the search has found earlier, or under another view. */

import { Budget } from "./budget.js";
import type { Cluster } from "./cluster.js";
import type { Seat } from "./node.js";
import type { View } from "./restriction.js";
import { type Batch, hasTerms, type Placeable } from "./shapes.js";
import { formTeams, leansOn } from "./teams.js";
import type { Tether } from "./topology.js";
import { Usher } from "./usher.js";

interface Pair {
  readonly task: Placeable;
  readonly seat: Seat;
}

/** Whether the gang may take just these seats. */
export function seatsHold(cluster: Cluster, gang: Batch, seats: readonly Seat[], view: View): boolean {
  const usher = new Usher(cluster, view, new Budget(), gang.tasks);
  const pairs = gang.tasks.map((task, index) => ({ task, seat: seats[index] as Seat }));
  const { tethers } = gang;
  const isTethered = ([subgroup, tether]: [string | undefined, Tether | undefined]): boolean => {
    const members = pairs.filter(({ task }) => subgroup === undefined || task.spec.subgroup === subgroup);
    return cluster.topologies.allows(
      tether,
      members.map(({ seat }) => seat.node),
    );
  };
  if (tethers && !(isTethered([undefined, tethers.job]) && [...tethers.bySubgroup].every(isTethered)))
    return false;
  if (cluster.transaction.trial(() => seatInRounds(usher, pairs))) return true;
  return doesOrderMatter(usher, gang) && seatInSomeOrder(usher, pairs);
}

function trySeating(usher: Usher, { task, seat }: Pair): boolean {
  if (!usher.allows(seat, task)) return false;
  usher.seat(task, seat);
  return true;
}

/** A task that needs company may have to wait for others of the gang. */
function seatInRounds(usher: Usher, pairs: readonly Pair[]): boolean {
  const left = pairs.filter((pair) => !trySeating(usher, pair));
  return left.length === 0 || (left.length < pairs.length && seatInRounds(usher, left));
}

/** Where one team counts on another, a task that is seated too soon can shut out a later one. */
function doesOrderMatter(usher: Usher, gang: Batch): boolean {
  const teams = gang.tasks.some(hasTerms) ? formTeams(usher, gang) : [];
  return teams.some((team) => teams.some((other) => leansOn(team, other)));
}

function seatInSomeOrder(usher: Usher, pairs: readonly Pair[]): boolean {
  const leadsOn = (first: Pair): boolean =>
    trySeating(usher, first) &&
    seatInSomeOrder(
      usher,
      pairs.filter((pair) => pair !== first),
    );
  return (
    pairs.length === 0 ||
    pairs.some(
      (first) => usher.budget.spend(pairs.length) && usher.cluster.transaction.trial(() => leadsOn(first)),
    )
  );
}
