/** The alerts, the dashboard's queries and the chart's monitoring objects, checked by promtool. */

import { spawnSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { afterAll, describe, expect, test } from "vitest";
import { parse, parseAllDocuments, stringify } from "yaml";
import { CHART } from "../kubernetes/support/control-plane.js";
import { programPath, provideControlPlane } from "../kubernetes/support/programs.js";

const ALERTS = fileURLToPath(new URL("../../deploy/prometheus/alerts.yaml", import.meta.url));
const promtool = programPath("promtool");
if (!promtool && process.env.CI) throw new Error("CI must test the alerts, but promtool is not on the PATH.");
if (!promtool) console.warn("Skipped the tests of the alerts: promtool is not on the PATH.");
const noHelm = (await provideControlPlane()) !== undefined;

const dir = mkdtempSync(join(tmpdir(), "headway-alerts-"));
afterAll(() => rmSync(dir, { recursive: true }));

function expectPromtoolToPass(command: string, content: object) {
  const file = join(dir, "input.yaml");
  writeFileSync(file, stringify(content));
  const { status, stdout, stderr } = spawnSync(promtool ?? "", [command, "rules", file], {
    encoding: "utf8",
  });
  expect(status, stdout + stderr).toBe(0);
}

/** A number is a steady value. Text is promtool's notation. */
const HEALTHY = {
  "ready{}": 1,
  "leading{}": 1,
  'capacity{resource="nvidia.com/gpu"}': 16,
  'used{resource="nvidia.com/gpu"}': 16,
  'queue_running_jobs{queue="lab"}': 2,
  'queue_wait_seconds_count{queue="lab"}': 2,
};
const IDLE = { 'used{resource="nvidia.com/gpu"}': 0, 'queue_running_jobs{queue="lab"}': 0 };
const STARTING = { 'queue_wait_seconds_count{queue="lab"}': "0+1x120" };
const waiting = (reason: string, queue = "lab") => ({
  [`waiting_jobs{queue="${queue}",reason="${reason}"}`]: 3,
});
const passes = (fast: number) => ({
  'pass_duration_seconds_bucket{le="1"}': `0+${fast}x120`,
  'pass_duration_seconds_bucket{le="5"}': "0+10x120",
  'pass_duration_seconds_bucket{le="+Inf"}': "0+10x120",
});

const SCENES: [string, object, string[]][] = [
  ["a full cluster with a backlog", { ...waiting("Resources"), ...passes(10) }, []],
  ["an idle cluster with held jobs", { ...IDLE, ...waiting("Held") }, []],
  ["short jobs that start and end between scrapes", { ...IDLE, ...waiting("Blocked"), ...STARTING }, []],
  ["a complete stall", { ...IDLE, ...waiting("Blocked") }, ["Stalled", "IdleGPUs"]],
  [
    "one small job beside a stalled line",
    { 'used{resource="nvidia.com/gpu"}': 1, ...waiting("Reserved") },
    ["IdleGPUs"],
  ],
  ["jobs in a queue that does not exist", waiting("QueueNotFound", "(unknown)"), ["JobsCannotStart"]],
  ["a gang that stays short", { 'queue_degraded_gangs{queue="lab"}': 1 }, ["GangDegraded"]],
  ["a gang that has only just lost a pod", { 'queue_degraded_gangs{queue="lab"}': "0x80 1x40" }, []],
  ["a pod that does not start", { 'queue_stuck_pods{queue="lab"}': 1 }, ["PodsStuck"]],
  ["a line held for hours", { 'queue_blocked_seconds{queue="lab"}': 8000 }, ["QueueBlocked"]],
  [
    "a job passed over for days",
    { 'queue_oldest_wait_seconds{queue="lab"}': 2e5, ...STARTING },
    ["JobStarving"],
  ],
  ["a broken tree", { 'queue_broken{queue="lab"}': 1 }, ["QueueBroken"]],
  ["no leader", { "leading{}": 0 }, ["NotScheduling"]],
  ["slow passes", passes(1), ["SlowPasses"]],
];

test("every alert has a scene in which it fires", () => {
  const names = parse(readFileSync(ALERTS, "utf8")).groups[0].rules.map(({ alert }) => alert);
  expect(new Set(SCENES.flatMap(([, , fired]) => fired.map((name) => `Headway${name}`)))).toEqual(
    new Set(names),
  );
});

describe.skipIf(!promtool)("by promtool", () => {
  test.each(SCENES)("%s", (_, metrics, fired) => {
    const input_series = Object.entries({ ...HEALTHY, ...metrics }).map(([series, value]) => ({
      series: `headway_${series.replace("{", '{job="headway",')}`,
      values: typeof value === "number" ? `${value}x120` : value,
    }));
    const check = {
      expr: 'count by (alertname) (ALERTS{alertstate="firing"})',
      eval_time: "90m",
      exp_samples: fired.map((name) => ({ labels: `{alertname="Headway${name}"}`, value: 1 })),
    };
    const scene = { interval: "1m", input_series, promql_expr_test: [check] };
    expectPromtoolToPass("test", { rule_files: [ALERTS], tests: [scene] });
  });

  test.skipIf(noHelm)(
    "the chart brings the same alerts, a ServiceMonitor for its Service, and a dashboard",
    () => {
      const settings = [
        "serviceMonitor=true",
        "prometheusRule=true",
        "dashboard=true",
        "labels.release=ours",
      ];
      const flags = ["--set", settings.map((it) => `monitoring.${it}`).join(), "--set", "tlsSecret=tls"];
      const options = { encoding: "utf8", env: { HOME: dir } } as const;
      const { stdout, stderr } = spawnSync(
        programPath("helm") ?? "",
        ["template", "headway", CHART, ...flags],
        options,
      );
      expect(stderr).toBe("");
      const made = Object.fromEntries(parseAllDocuments(stdout).map((it) => [it.get("kind"), it.toJS()]));

      expect(made.PrometheusRule.spec).toEqual(parse(readFileSync(ALERTS, "utf8")));
      expect(made.PrometheusRule.metadata.labels.release).toBe("ours");
      expect(made.Service.metadata.labels).toMatchObject(made.ServiceMonitor.spec.selector.matchLabels);
      expect(made.ServiceMonitor.spec.endpoints).toMatchObject([
        {
          port: made.Service.spec.ports[0].name,
          scheme: "https",
          authorization: { credentials: { name: made.Secret.metadata.name } },
        },
      ]);
      const queries = JSON.parse(made.ConfigMap.data["headway.json"]).panels.flatMap(
        ({ targets }) => targets,
      );
      const rules = queries.map(({ expr }, index) => ({ record: `panel_${index}`, expr }));
      expectPromtoolToPass("check", { groups: [{ name: "dashboard", rules }] });
    },
  );
});
