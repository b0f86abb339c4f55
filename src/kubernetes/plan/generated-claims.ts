/** Makes the claims that a controller would make for a hand-written pod, from the templates that it names. */

import { Field, isRecord } from "../../manifest/field.js";
import type { SourceObject } from "../../manifest/objects.js";
import { textOf } from "../../manifest/values.js";

const DEFAULT_CLASS = "storageclass.kubernetes.io/is-default-class";

export function withGeneratedClaims(objects: readonly SourceObject[]): SourceObject[] {
  const byName = new Map(objects.map((it) => [nameOf(it.kind, it, metaOf(it).get("name").value), it]));
  const defaultClass = objects.findLast(
    (it) =>
      it.kind === "StorageClass" &&
      textOf(metaOf(it).get("annotations").get(DEFAULT_CLASS).value ?? "") === "true",
  );
  // Admission does this for every claim that names no class.
  const withClass = (object: SourceObject): SourceObject => {
    const { spec } = object.value;
    if (object.kind !== "PersistentVolumeClaim" || !defaultClass || !isRecord(spec)) return object;
    const storageClassName = spec.storageClassName ?? metaOf(defaultClass).get("name").value;
    return { ...object, value: { ...object.value, spec: { ...spec, storageClassName } } };
  };
  return objects
    .flatMap((object) => (object.kind === "Pod" ? podWithClaims(object, byName) : object))
    .map(withClass);
}

function podWithClaims(pod: SourceObject, byName: ReadonlyMap<string, SourceObject>): SourceObject[] {
  const root = new Field(pod.value);
  const spec = root.get("spec");
  if (spec.get("nodeName").value) return [pod];
  const claimFor = (kind: string, entry: Field, template: Field): SourceObject[] => {
    const name = [metaOf(pod), entry].map((it) => textOf(it.get("name").value ?? "")).join("-");
    if (!template.isSet || byName.has(nameOf(kind, pod, name))) return [];
    const metadata = { name, namespace: metaOf(pod).get("namespace").value };
    return [{ ...pod, kind, value: { metadata, spec: template.value } }];
  };
  const volumes = itemsOf(spec.get("volumes")).flatMap((volume) =>
    claimFor("PersistentVolumeClaim", volume, volume.get("ephemeral").get("volumeClaimTemplate").get("spec")),
  );

  const known = itemsOf(root.get("status").get("resourceClaimStatuses"));
  const statuses = known.map(({ value }) => value);
  const devices = itemsOf(spec.get("resourceClaims")).flatMap((entry) => {
    const { value: name } = entry.get("name");
    if (known.some((status) => status.get("name").value === name)) return [];
    const template = byName.get(
      nameOf("ResourceClaimTemplate", pod, entry.get("resourceClaimTemplateName").value),
    );
    const made = claimFor("ResourceClaim", entry, new Field(template?.value).get("spec").get("spec"));
    statuses.push(...made.map((claim) => ({ name, resourceClaimName: metaOf(claim).get("name").value })));
    return made;
  });
  if (devices.length === 0) return [pod, ...volumes];
  const status = { ...(isRecord(pod.value.status) && pod.value.status), resourceClaimStatuses: statuses };
  return [{ ...pod, value: { ...pod.value, status } }, ...volumes, ...devices];
}

function metaOf({ value }: SourceObject): Field {
  return new Field(value).get("metadata");
}

function itemsOf({ value }: Field): Field[] {
  return Array.isArray(value) ? value.map((item) => new Field(item)) : [];
}

/** Of an object in the namespace of `neighbour`. */
function nameOf(kind: string, neighbour: SourceObject, name: unknown): string {
  return `${kind} ${textOf(metaOf(neighbour).get("namespace").value || "default")}/${textOf(name ?? "")}`;
}
