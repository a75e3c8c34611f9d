# Teaches Argo CD the health of Tack's kinds:
#
#   kubectl -n argocd patch configmap argocd-cm --patch-file deploy/argocd-health.yaml
data:
  resource.customizations.health.apps.tack.dev_UnitedDeployment: &by-conditions |
    local status = obj.status or {}
    if (status.observedGeneration or 0) < (obj.metadata.generation or 1) then
      return {status = "Progressing", message = "Tack has not seen this spec yet."}
    end
    local conditions = {}
    for _, condition in ipairs(status.conditions or {}) do
      conditions[condition.type] = condition
    end
    local function health(verdict, condition)
      return {status = verdict, message = (condition.reason or "") .. ": " .. (condition.message or "")}
    end
    -- A plugin that is applied in the same sync needs a moment to load.
    local loading = {PluginNotFound = true, PluginNotReady = true, PluginBusy = true}

    local ready, stalled, strategy = conditions.Ready, conditions.Stalled, conditions.StrategyReady
    if stalled and stalled.status == "True" then
      return health(stalled.reason == "Paused" and "Suspended" or "Degraded", stalled)
    elseif ready == nil then
      return {status = "Progressing", message = "Tack has not reported yet."}
    elseif strategy and strategy.status == "False" and ready.status ~= "True" then
      return health(loading[strategy.reason] and "Progressing" or "Degraded", strategy)
    elseif ready.status == "True" then
      return health("Healthy", ready)
    elseif obj.kind == "RolloutPolicy" then
      return health(loading[ready.reason] and "Progressing" or "Degraded", ready)
    elseif ready.reason == "WriteFailed" or (obj.kind == "Plugin" and ready.reason ~= "Pulling") then
      return health("Degraded", ready)
    end
    return health("Progressing", ready)
  resource.customizations.health.apps.tack.dev_StatefulSet: *by-conditions
  resource.customizations.health.apps.tack.dev_CloneSet: *by-conditions
  resource.customizations.health.apps.tack.dev_RolloutGroup: *by-conditions
  resource.customizations.health.apps.tack.dev_ExtendedDaemonSet: *by-conditions
  resource.customizations.health.apps.tack.dev_ContainerRecreateRequest: *by-conditions
  resource.customizations.health.apps.tack.dev_Plugin: *by-conditions
  resource.customizations.health.apps.tack.dev_RolloutPolicy: *by-conditions
