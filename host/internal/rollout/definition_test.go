package rollout

import (
	"strings"
	"testing"

	"tack.dev/tack/host/api/v1alpha1"
)

func TestAStoredDefinitionCannotKeepAWorkerParsing(t *testing.T) {
	r := &v1alpha1.Rollout{Definitions: map[string]string{"d": `{"job":{"spec":{"overhead":{"cpu":"1e-999999999"}}}}`}}
	_, err := Definition(r, &v1alpha1.Preparation{Definition: "d"})
	if err == nil || !strings.Contains(err.Error(), "exponent") {
		t.Errorf("got %v", err)
	}
}
