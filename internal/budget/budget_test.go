package budget

import (
	"errors"
	"math/rand/v2"
	"testing"
)

const pool1G = 1 << 30

func newBudget() *Budget {
	b := new(Budget)
	b.SetLimit(2 * pool1G)
	return b
}

// fill opens tabs of a size until one is refused.
func fill(a *Account, size int) (tabs []Tab, err error) {
	for {
		tab := a.Open()
		if err := tab.Set(size); err != nil {
			return tabs, err
		}
		tabs = append(tabs, tab)
	}
}

func TestEachWorkspaceCanFillSevenEighthsOfWhatIsLeft(t *testing.T) {
	b := newBudget()
	for _, want := range []struct {
		held int
		err  error
	}{{896 << 20, ErrOverShare}, {112 << 20, ErrFull}, {14 << 20, ErrFull}} {
		a := b.NewShare()[Traffic]
		if _, err := fill(a, 32<<10); a.held != want.held || err != want.err { //nolint:errorlint // one wraps the other
			t.Errorf("it got %d bytes and %q, want %+v", a.held, err, want)
		}
	}
}

func TestLargeTabsLeaveRoomForSmallOnes(t *testing.T) {
	a := newBudget().NewShare()[Traffic]
	if _, err := fill(a, large+1); !errors.Is(err, ErrFull) {
		t.Fatal(err)
	}
	if small, _ := fill(a, 40<<10); len(small) < 1900 {
		t.Errorf("only %d small ones fit", len(small))
	}
}

func TestALatecomerGainsAnEqualPart(t *testing.T) {
	b := newBudget()
	first, second := b.NewShare()[Traffic], b.NewShare()[Traffic]
	tabs, _ := fill(first, 64<<10)
	// As each of the first one's requests ends, both try for more, and it tries first.
	for i := range tabs {
		tabs[i].Close()
		_, _ = fill(first, 64<<10)
		_, _ = fill(second, 64<<10)
	}
	if second.held < first.held*9/10 {
		t.Errorf("they hold %d and %d", first.held, second.held)
	}
}

func TestThePoolIsNeverFullAndEverythingComesBack(t *testing.T) {
	b, random := newBudget(), rand.New(rand.NewPCG(1, 2))
	var tabs []Tab
	for range 20 {
		a := b.NewShare()[Traffic]
		tabs = append(tabs, a.Open(), a.Open(), a.Open())
	}
	for range 100_000 {
		tab := &tabs[random.IntN(len(tabs))]
		before, want := tab.Held(), random.IntN(1<<random.IntN(31))
		if err := tab.Set(want); err != nil && (tab.Held() != before || want <= before) || err == nil && tab.Held() != want {
			t.Fatalf("from %d to %d gave %d, %v", before, want, tab.Held(), err)
		}
		if u := b.Usage()[Traffic]; u.Held >= u.Limit {
			t.Fatalf("%+v", u)
		}
	}
	for i := range tabs {
		moved := tabs[i].Move()
		moved.Close()
		_ = moved.Set(1)
		_ = tabs[i].Set(1)
	}
	if u := b.Usage()[Traffic]; u.Held != 0 || u.Refusals == 0 {
		t.Errorf("%+v", u)
	}
}

func BenchmarkTab(b *testing.B) {
	a := newBudget().NewShare()[Traffic]
	for b.Loop() {
		tab := a.Open()
		_ = tab.Set(40 << 10)
		tab.Close()
	}
}
