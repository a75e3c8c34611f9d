// Package takeover tests, on a real API server, that Tack adopts what OpenKruise's and Datadog's
// controllers leave behind, by the manual's steps and with no restart.
package takeover
