package simulation

import (
	"tack.dev/tack/host/internal/plugin/podclient"
	"tack.dev/tack/host/internal/rollout/strategy"
)

// Runner returns what makes the HTTP actions of the manager's present process.
func (m *Manager) Runner() podclient.Runner { return actionRunner{m.process} }

// Feed returns a new feed of the manager's present process.
func (m *Manager) Feed(wake func()) strategy.ItemFeed {
	return m.process.services().Signals("plugin", wake).(strategy.ItemFeed)
}
