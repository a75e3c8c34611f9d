package pods

import "tack.dev/tack/host/api/v1alpha1"

// StopOf returns the agent's record of stopping a container for a request, or nil if it has not begun to.
func StopOf(crr *v1alpha1.ContainerRecreateRequest, container string) *v1alpha1.ContainerStop {
	if agent := crr.Status.Agent; agent != nil {
		for i := range agent.Stops {
			if agent.Stops[i].Name == container {
				return &agent.Stops[i]
			}
		}
	}
	return nil
}

// StateOf returns a container's state in a request. If the status has none yet, only the name is set.
func StateOf(crr *v1alpha1.ContainerRecreateRequest, container string) v1alpha1.ContainerRecreateState {
	for _, state := range crr.Status.ContainerRecreateStates {
		if state.Name == container {
			return state
		}
	}
	return v1alpha1.ContainerRecreateState{Name: container}
}
