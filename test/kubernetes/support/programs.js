// Finds etcd, the Kubernetes servers, kubectl and helm, or installs them from conda-forge.

import { join } from "node:path";
import { condaPrefix, findProgram, provideFromConda } from "../../support/conda.js";

const PROGRAMS = ["etcd", "kube-apiserver", "kube-controller-manager", "kube-scheduler", "kubectl", "helm"];
const PACKAGES = ["kubernetes-server=1.34", "kubernetes-client=1.34", "kubernetes-helm", "etcd"];
const PREFIX = condaPrefix("kubernetes");

export function programPath(name) {
  return findProgram(name, [process.env.KUBE_BIN, join(PREFIX, "bin")]);
}

/** Gives the reason why there can be no control plane here, or undefined when there can. */
export async function provideControlPlane() {
  const problem = await provideFromConda(PREFIX, PACKAGES, () =>
    PROGRAMS.filter((name) => !programPath(name)),
  );
  return problem && `${problem} They may also be put in $KUBE_BIN.`;
}
