# Names the next stage of a pod, or "none". Words in capitals come from kubelet.go.
def holds($type): any(.status.conditions[]?; .type == $type and .status == "True");

. as $pod
| (.status.containerStatuses // []) as $containers
| (.metadata.annotations[ANNOTATION_UNREADY] != null) as $withheld
| (all($containers[]; .ready) and all(.spec.readinessGates[]?; .conditionType as $gate | $pod | holds($gate))) as $ready
| if .status.message == MESSAGE_KUBELET_STOPPED or .status.message == MESSAGE_POD_STOPPED then "none"
  elif .metadata.deletionTimestamp then (if .metadata.deletionGracePeriodSeconds > 0 and .metadata.annotations[ANNOTATION_SLOW_STOP] == null then "stop" else "none" end)
  elif .status.phase == "Succeeded" or .status.phase == "Failed" then "none"
  elif [.spec.containers[].image] != [$containers[].image] then "sync"
  elif $ready != holds("Ready") or ($withheld and any($containers[]; .ready)) then "sync"
  elif ($withheld | not) and any($containers[]; (.ready or (.image | contains(NEVER_READY_IMAGE) or contains(CRASH_IMAGE))) | not) then "ready"
  elif any($containers[]; .image | contains(CRASH_IMAGE)) then "crash"
  # Last, because an API server without in-place resizing drops the field.
  elif [.spec.containers[].resources // {}] != [$containers[].resources // {}] then "sync"
  else "none"
  end
