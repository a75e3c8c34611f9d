package packed

import (
	"bytes"
	"encoding/hex"
	"encoding/json"
	"errors"
	"os"
	"testing"

	"github.com/google/go-cmp/cmp"

	"tack.dev/tack/abi"
)

// TestRecordedMessagesKeepTheirMeaning guards the plugins that are already
// compiled, in both wire forms. Add to the recording; never change it.
func TestRecordedMessagesKeepTheirMeaning(t *testing.T) {
	recording, err := os.ReadFile("../../testdata/packed/v1.jsonl")
	if err != nil || len(recording) == 0 {
		t.Fatalf("no recording: %v", err)
	}
	for line := range bytes.Lines(recording) {
		var recorded struct {
			Hook                          abi.Hook
			Request, Response             json.RawMessage
			PackedRequest, PackedResponse string
		}
		if err := json.Unmarshal(line, &recorded); err != nil {
			t.Fatal(err)
		}
		hook := recorded.Hook
		wantReq, wantResp, gotResp := hook.NewRequest(), hook.NewResponse(), hook.NewResponse()
		packedReq, _ := hex.DecodeString(recorded.PackedRequest)
		packedResp, _ := hex.DecodeString(recorded.PackedResponse)
		gotReq, err := DecodeRequest(packedReq)
		err = errors.Join(err, DecodeResponse(packedResp, gotResp),
			json.Unmarshal(recorded.Request, wantReq), json.Unmarshal(recorded.Response, wantResp))
		if diff := cmp.Diff(wantReq, gotReq) + cmp.Diff(wantResp, gotResp); err != nil || diff != "" {
			t.Errorf("%s: %v\n%s", hook, err, diff)
		}
		// A later field is zero here, and so has no column.
		if !bytes.Equal(AppendRequest(nil, wantReq, wantsAll), packedReq) ||
			!bytes.Equal(AppendResponse(nil, wantResp), packedResp) {
			t.Errorf("%s is written otherwise than recorded, so an older reader may misread it", hook)
		}
	}
}

func TestCompiledPluginsKeepTheirExports(t *testing.T) {
	if ExportBuffer != "tack_packed_v1_buffer" || ExportDecide != "tack_packed_v1_decide" {
		t.Errorf("the exports are %s and %s; a new form needs names of its own", ExportBuffer, ExportDecide)
	}
}
