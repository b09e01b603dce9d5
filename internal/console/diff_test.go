package console

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/aymanbagabas/go-udiff"
)

// Between gaps, the lines with and without each sign must be runs of the two texts,
// and all that is left out must be common to both.
func TestADiffHidesAndInventsNoLine(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	pieces := []string{"", " ", "a", "a b c", "a x c", "-", "+", "-- approved", "++ offered", "@@ -1 +1 @@", `\ No newline at end of file`, `é \u200b \\u0041`}
	for range 3000 {
		var before, after []string
		for range random.IntN(30) {
			if line := pieces[random.IntN(len(pieces))] + "\n"; random.IntN(5) > 0 {
				before, after = append(before, line), append(after, line)
			} else if random.IntN(2) == 0 {
				before = append(before, line)
			} else {
				after = append(after, line)
			}
		}
		old, offered := strings.Join(before, ""), strings.Join(after, "")
		var oldRun, newRun string
		for _, l := range append(diffOf(udiff.Unified("approved", "offered", old, offered)), line{Kind: "gap"}) {
			text := ""
			for _, s := range l.Spans {
				text += s.Text
			}
			switch text += "\n"; l.Kind {
			case "gap":
				if !strings.Contains("\n"+old, "\n"+oldRun) || !strings.Contains("\n"+offered, "\n"+newRun) {
					t.Fatalf("from %q to %q shows %q and %q", old, offered, oldRun, newRun)
				}
				oldRun, newRun = "", ""
			case "added":
				newRun, before = newRun+text, append(before, text)
			case "removed":
				oldRun, after = oldRun+text, append(after, text)
			default:
				oldRun, newRun = oldRun+text, newRun+text
			}
		}
		if slices.Sort(before); !slices.Equal(before, slices.Sorted(slices.Values(after))) {
			t.Fatalf("from %q to %q, a change is not shown", old, offered)
		}
	}
}

func TestADiffMarksTheChangedWordsAndWhatIsHidden(t *testing.T) {
	got := diffOf(udiff.Unified("approved", "offered", "a b c\n", `a x\u200b c`+"\n"))[1].Spans
	if want := []span{{"a ", ""}, {"x", "changed"}, {`\u200b`, "unseen"}, {" ", "changed"}, {"c", ""}}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}
