import { describe, expect, test } from "vitest";
import { GPU } from "../../src/engine/index.js";
import { cluster } from "./lab.js";

const devicesOf = ({ starts }) =>
  starts.map(({ job, tasks }) => [job, ...tasks.flatMap((task) => task.devices)].join(" "));

describe("a node's devices", () => {
  const machine = (more) =>
    cluster().node("node-1", { gpus: 4 }, { devices: GPU, deviceNames: [..."abcd"], ...more });

  test("are named by each start, and a fraction joins the fullest one that has room", () => {
    const lab = machine()
      .submit("half", { gpus: 0.5 })
      .submit("two", { gpus: 2 })
      .submit("quarter", { gpus: 0.25 });

    expect(devicesOf(lab.pass())).toEqual(["half a", "two b c", "quarter a"]);
  });

  test("are not given out again while a restarted driver says that they are held", () => {
    const lab = machine().running({ gpus: 2 }, { task: { devices: ["a", "c"] } });

    expect(devicesOf(lab.submit("job", { gpus: 2 }).pass())).toEqual(["job b d"]);
  });

  test("get no job while they are out of service, and a job that needs them is told so", () => {
    const lab = machine({ outOfService: ["a"] })
      .submit("all", { gpus: 4 })
      .submit("one", { gpus: 1 });

    expect(devicesOf(lab.pass())).toEqual(["one b"]);
    expect(lab.why("all").message).toContain("1 is out of service");
    expect(lab.engine.whyOversized(lab.specs.get("all"))).toBeUndefined();
  });

  test("that a reservation needs are the busy ones, so the idle ones stay spare", () => {
    const lab = machine()
      .queue("lab", "backfill")
      .running({ gpus: 2 }, { limit: "1h", task: { devices: ["c", "d"] } });
    lab.submit("big", { gpus: 3 }).submit("long", { gpus: 1 }).submit("longer", { gpus: 1 });

    expect(lab.pass().started).toEqual(["long"]);
  });

  test("of a victim go to its preemptor only once it has left", () => {
    const lab = machine().queue("lab", undefined, { preemption: "priority" }).running({ gpus: 3 });
    lab.submit("urgent", { gpus: 2 }, { priority: 9 }).submit("small", { gpus: 1 });

    expect(devicesOf(lab.pass())).toEqual(["small d"]);
    expect(devicesOf(lab.requeue("running").pass())).toEqual(["urgent a b"]);
  });
});

describe("claims", () => {
  /** One node with four claimables, of which the last three share a switch. */
  function claimable() {
    const lab = cluster({ cpus: 8 });
    for (const id of "wxyz")
      lab.engine.setClaimable({ id, node: "node-1", attributes: { switch: id === "w" ? "1" : "2" } });
    lab.engine.setClaimableSet("any", [..."wxyz"]);
    lab.engine.setClaimableSet("first", ["w"]);
    return lab;
  }
  const claiming = (claim, more) => ({ task: { claims: [claim] }, ...more });
  const one = (set) => [{ set, count: 1 }];
  const idsOf = ({ starts }) =>
    starts.flatMap(({ tasks }) =>
      tasks.map(({ allocations }) => allocations[0].flatMap(({ ids }) => ids).join("")),
    );

  test("get claimables with one value of the attribute that must match", () => {
    const claim = { requests: [[{ set: "any", count: 2 }]], matching: [{ attribute: "switch" }] };

    expect(idsOf(claimable().submit("job", { cpus: 1 }, claiming(claim)).pass())).toEqual(["xy"]);
  });

  test("leave a choosy request the one that it needs", () => {
    const claim = { requests: [one("any"), one("first")] };

    expect(idsOf(claimable().submit("job", { cpus: 1 }, claiming(claim)).pass())).toEqual(["xw"]);
  });

  test("fall back to a later option", () => {
    const claim = { requests: [[...one("first"), { set: "any", count: 2 }]] };

    expect(
      idsOf(
        claimable()
          .submit("job", { cpus: 1 }, claiming(claim, { replicas: 2 }))
          .pass(),
      ),
    ).toEqual(["w", "xy"]);
  });

  test("with one id share their allocation until the last task ends", () => {
    const shared = claiming({ id: "shared", requests: [one("first")] });
    const lab = claimable().submit("a", { cpus: 1 }, shared).submit("b", { cpus: 1 }, shared);
    lab.submit("own", { cpus: 1 }, claiming({ requests: [one("first")], description: "the first device" }));

    expect(lab.pass().started).toEqual(["a", "b"]);
    expect(lab.finish("a").pass().started).toEqual([]);
    expect(lab.why("own").message).toBe("The nodes that have room cannot give it the first device.");
    expect(lab.finish("b").pass().started).toEqual(["own"]);
  });

  test("can be met by preemption", () => {
    const first = claiming({ requests: [one("first")] });
    const lab = claimable().queue("lab", undefined, { preemption: "priority" });
    lab.submit("holder", { cpus: 1 }, first).submit("bystander", { cpus: 1 }).pass();

    expect(lab.submit("urgent", { cpus: 1 }, { ...first, priority: 9 }).pass().evicted).toEqual(["holder"]);
    expect(lab.requeue("holder").pass().started).toEqual(["urgent"]);
  });
});
