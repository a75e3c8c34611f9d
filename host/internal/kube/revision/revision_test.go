package revision

import (
	"slices"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

func history(names ...string) History {
	var revisions []*appsv1.ControllerRevision
	for i, name := range names {
		revisions = append(revisions,
			&appsv1.ControllerRevision{ObjectMeta: metav1.ObjectMeta{Name: name}, Revision: int64(i + 1)})
	}
	slices.Reverse(revisions)
	return NewHistory(revisions)
}

func TestChoose(t *testing.T) {
	template := Template{Owner: &metav1.ObjectMeta{Name: "web"}, Data: []byte(`{"b": 9007199254740993, "a": 1}`)}
	usual, second := name(template, 0), name(template, 1)
	cases := map[string]struct {
		history    History
		match      string
		name       string
		number     int64
		collisions int32
	}{
		"the newest is reused as it is": {history("r1", "r2"), "r2", "r2", 0, 0},
		"an older one is renumbered":    {history("r1", "r2"), "r1", "r1", 3, 0},
		"a new one comes next":          {history("r1", "r2"), "", usual, 3, 0},
		"a taken name is a collision":   {history(usual), "", second, 2, 1},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			template.Match = tc.match
			c := tc.history.Choose(template)
			var number int64
			if c.Wanted != nil {
				number = c.Wanted.Revision
			}
			if c.Name != tc.name || number != tc.number || c.Collisions != tc.collisions ||
				(c.Stored == nil) != (tc.match == "") {
				t.Errorf("got %+v with number %d", c, number)
			}
			if c.Stored == nil && string(c.Wanted.Data.Raw) != `{"a":1,"b":9007199254740993}` {
				t.Errorf("the data is %s", c.Wanted.Data.Raw)
			}
		})
	}
}

func TestExpiredSparesWhatIsInUse(t *testing.T) {
	for keep, want := range map[int]int{-1: 3, 0: 3, 2: 1, 9: 0} {
		expired := history("used", "r2", "r3", "r4").Expired(keep, func(name string) bool { return name == "used" })
		if len(expired) != want || (want > 0 && expired[0].Name != "r2") {
			t.Errorf("keeping %d, %d expire", keep, len(expired))
		}
	}
}
