-- Argo CD's health check for a Station, a Skill or a Playbook.

-- These reasons clear by themselves, or when the rest of a sync has been applied. Reporting them as
-- Degraded would fail the sync.
local waiting = {
  Loading = true, PodNotReady = true, NoBundle = true, HeldBack = true, ParamUnbound = true,
  UnknownStation = true, UnknownSkill = true, UnknownPlaybook = true,
}

local status = obj.status or {}
if status.observedGeneration == obj.metadata.generation then
  for _, condition in ipairs(status.conditions or {}) do
    if condition.type == "Ready" then
      local health = "Degraded"
      if condition.status == "True" then
        health = "Healthy"
      elseif waiting[condition.reason] then
        health = "Progressing"
      end
      return { status = health, message = condition.reason .. ": " .. condition.message }
    end
  end
end
return { status = "Progressing", message = "the operator has not seen this generation yet" }
