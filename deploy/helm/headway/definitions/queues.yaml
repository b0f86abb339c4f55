# Accepts the Queue manifests that Volcano does.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: queues.scheduling.volcano.sh
spec:
  group: scheduling.volcano.sh
  scope: Cluster
  names: { kind: Queue, listKind: QueueList, plural: queues, singular: queue, shortNames: [q] }
  versions:
    - name: v1beta1
      served: true
      storage: true
      subresources:
        status: {}
      additionalPrinterColumns:
        - { name: Strategy, type: string, jsonPath: .metadata.annotations.volcano\.sh/dequeue-strategy }
        - { name: Parent, type: string, jsonPath: .spec.parent }
        - { name: Weight, type: integer, jsonPath: .spec.weight }
        - { name: State, type: string, jsonPath: .status.state }
        - { name: Running, type: integer, jsonPath: .status.running }
        - { name: Waiting, type: integer, jsonPath: .status.inqueue }
      schema:
        openAPIV3Schema:
          description: A line of jobs with a share of the cluster. The annotation volcano.sh/dequeue-strategy sets its strategy.
          type: object
          properties:
            spec:
              type: object
              properties:
                parent:
                  description: The queue above this one. Only queues without children take jobs.
                  type: string
                  maxLength: 253
                weight:
                  description: Its part of what the parent has left, against its siblings' weights.
                  type: integer
                  format: int32
                  default: 1
                  minimum: 1
                  maximum: 65535
                priority:
                  description: Queues of a higher priority are served first.
                  type: integer
                  format: int32
                  minimum: 0
                capability:
                  description: A hard ceiling. Resources that it does not list are unlimited.
                  type: object
                  additionalProperties: &quantity
                    x-kubernetes-int-or-string: true
                    pattern: ^\+?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]+)?$
                deserved:
                  description: Its fair amount, in place of a part by weight. Anything above it is a loan.
                  type: object
                  additionalProperties: *quantity
                guarantee:
                  type: object
                  properties:
                    resource:
                      description: Kept free for this queue even while it is idle.
                      type: object
                      additionalProperties: *quantity
                reclaimable:
                  description: Whether other queues may evict its jobs to take back a loan. True unless set.
                  type: boolean
                dequeueStrategy:
                  description: Its strategy, where the annotation gives none.
                  type: string
                affinity:
                  description: The node groups (label volcano.sh/nodegroup-name) that its pods must keep to or out of.
                  type: object
                  properties:
                    nodeGroupAffinity: &nodeGroups
                      type: object
                      properties:
                        requiredDuringSchedulingIgnoredDuringExecution:
                          { type: array, items: { type: string } }
                        preferredDuringSchedulingIgnoredDuringExecution:
                          { type: array, items: { type: string } }
                    nodeGroupAntiAffinity: *nodeGroups
                type:
                  description: Kept, and not used.
                  type: string
                extendClusters:
                  description: Kept, and not used.
                  type: array
                  items: { type: object, x-kubernetes-preserve-unknown-fields: true }
            status:
              type: object
              default: {}
              properties:
                state:
                  description: A queue that is Closed or Closing starts nothing.
                  type: string
                  enum: [Open, Closed, Closing, Unknown]
                  default: Open
                allocated:
                  description: What its running jobs request, with those of the queues below it.
                  type: object
                  additionalProperties: *quantity
                running: { description: Running jobs., type: integer, format: int32 }
                inqueue: { description: Waiting jobs., type: integer, format: int32 }
