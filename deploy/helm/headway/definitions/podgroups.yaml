# Accepts the PodGroup manifests that Volcano does.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: podgroups.scheduling.volcano.sh
spec:
  group: scheduling.volcano.sh
  scope: Namespaced
  names: { kind: PodGroup, listKind: PodGroupList, plural: podgroups, singular: podgroup, shortNames: [pg] }
  versions:
    - name: v1beta1
      served: true
      storage: true
      # As in Volcano there is no status subresource, so operators that write the whole object keep working.
      additionalPrinterColumns:
        - { name: Phase, type: string, jsonPath: .status.phase }
        - { name: Queue, type: string, jsonPath: .spec.queue }
        - { name: Min, type: integer, jsonPath: .spec.minMember }
        - { name: Running, type: integer, jsonPath: .status.running }
        - { name: Reason, type: string, jsonPath: '.status.conditions[?(@.type=="Unschedulable")].reason' }
        - { name: Age, type: date, jsonPath: .metadata.creationTimestamp }
      schema:
        openAPIV3Schema:
          description: A gang of pods that start together. A pod joins it by the annotation scheduling.k8s.io/group-name.
          type: object
          properties:
            spec:
              type: object
              properties:
                minMember:
                  description: How many pods must fit before any is bound. Pods above this number are placed one at a time.
                  type: integer
                  format: int32
                  minimum: 0
                minTaskMember:
                  description: The minimum for each role (annotation volcano.sh/task-spec), within minMember.
                  type: object
                  additionalProperties: { type: integer, format: int32 }
                queue:
                  description: The queue that it waits in.
                  type: string
                  default: default
                  maxLength: 253
                priorityClassName:
                  description: Gives the job its priority. Its pods' own priorities only order them within the job.
                  type: string
                  maxLength: 253
                minResources:
                  description: It starts only if this much fits. What its pods don't use yet is kept for its later ones.
                  type: object
                  additionalProperties: { x-kubernetes-int-or-string: true }
                networkTopology:
                  description: Keeps its pods within one HyperNode. Has mode (hard or soft), and highestTierAllowed or highestTierName.
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
                subGroupPolicy:
                  description: Sorts its pods into subgroups, each of which starts whole and may have a networkTopology.
                  type: array
                  items: { type: object, x-kubernetes-preserve-unknown-fields: true }
            status:
              type: object
              properties:
                phase:
                  type: string
                  enum: [Pending, Inqueue, Running, Unknown, Completed]
                running: { type: integer, format: int32 }
                succeeded: { type: integer, format: int32 }
                failed: { type: integer, format: int32 }
                conditions:
                  type: array
                  items:
                    type: object
                    properties:
                      type: { type: string }
                      status: { type: string }
                      reason: { type: string }
                      message: { type: string }
                      transitionID: { type: string }
                      lastTransitionTime: { type: string, format: date-time }
