package policy

import (
	"errors"
	"regexp"
	"regexp/syntax"
	"unicode"
	"unicode/utf8"
)

// A pattern is a regular expression that skips the text where it cannot match.
// Package regexp does that only by a literal prefix, which a card number lacks.
type pattern struct {
	re       *regexp.Regexp
	alphabet [256]bool // the bytes that a match can hold
	shortest int
}

func compilePattern(text string) (*pattern, error) {
	tree, err := syntax.Parse(text, syntax.Perl)
	if err != nil {
		return nil, err
	}
	p := new(pattern)
	if p.shortest = p.study(tree); p.shortest == 0 {
		return nil, errors.New("can match empty text; make it require at least one character")
	}
	p.re, err = regexp.Compile(text)
	return p, err
}

// study adds to the alphabet, and returns the fewest characters that re matches.
func (p *pattern) study(re *syntax.Regexp) (shortest int) {
	for i, sub := range re.Sub {
		if n := p.study(sub); re.Op == syntax.OpConcat {
			shortest += n
		} else if i == 0 || n < shortest {
			shortest = n
		}
	}
	switch re.Op {
	case syntax.OpLiteral:
		for _, c := range re.Rune {
			p.admit(c, c)
			for other := unicode.SimpleFold(c); other != c && re.Flags&syntax.FoldCase != 0; other = unicode.SimpleFold(other) {
				p.admit(other, other)
			}
		}
		return len(re.Rune)
	case syntax.OpCharClass:
		for i := 0; i < len(re.Rune); i += 2 {
			p.admit(re.Rune[i], re.Rune[i+1])
		}
		return 1
	case syntax.OpAnyChar, syntax.OpAnyCharNotNL:
		p.admit(0, unicode.MaxRune)
		return 1
	case syntax.OpStar, syntax.OpQuest:
		return 0
	case syntax.OpRepeat:
		return re.Min * shortest
	}
	return shortest
}

// admit adds a range of characters. Those beyond ASCII are not told apart.
func (p *pattern) admit(lo, hi rune) {
	if hi >= utf8.RuneSelf {
		lo, hi = min(lo, utf8.RuneSelf), 0xff
	}
	for c := lo; c <= hi; c++ {
		p.alphabet[c] = true
	}
}

// find returns the spans of up to n matches, or of all if n is negative.
func (p *pattern) find(text []byte, n int) (spans [][]int) {
	if prefix, _ := p.re.LiteralPrefix(); len(prefix) > 1 {
		return p.re.FindAllIndex(text, n)
	}
	// Any run of the alphabet that is long enough holds one of the bytes tried.
	for i := p.shortest - 1; i < len(text) && len(spans) != n; i += p.shortest {
		if !p.alphabet[text[i]] {
			continue
		}
		start := i
		for start > 0 && p.alphabet[text[start-1]] {
			start--
		}
		for i < len(text) && p.alphabet[text[i]] {
			i++
		}
		if i-start < p.shortest {
			continue
		}
		start = max(start-1, 0) // a byte on each side, for \b, ^ and $
		for _, span := range p.re.FindAllIndex(text[start:min(i+1, len(text))], n-len(spans)) {
			span[0], span[1] = span[0]+start, span[1]+start
			spans = append(spans, span)
		}
	}
	return spans
}
