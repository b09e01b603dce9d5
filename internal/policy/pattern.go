package policy

import (
	"bytes"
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
	next     *regexp.Regexp // any character and then re, which so sees what it follows
	alphabet [256]bool      // the bytes that a match can hold
	shortest int
}

func compilePattern(text string) (*pattern, error) {
	tree, err := syntax.Parse(text, syntax.Perl)
	if fault, ok := errors.AsType[*syntax.Error](err); ok { // which quotes what may be a secret
		return nil, errors.New("is not a regular expression: " + fault.Code.String())
	} else if err != nil {
		return nil, err
	}
	p := new(pattern)
	p.shortest = p.study(tree)
	if p.shortest == 0 {
		return nil, errors.New("can match empty text; make it require at least one character")
	}
	if p.re, err = regexp.Compile(text); err != nil {
		return p, err
	}
	p.next, err = regexp.Compile(`(?s:.)(?:` + tree.String() + `)`) // which may be too large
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

// A search is the matches in one text, and the work left for a whole message.
type search struct {
	spans [][2]int
	steps int // bytes that may still be read; if negative, matches were missed
}

func (s *search) find(p *pattern, text []byte) {
	if prefix, _ := p.re.LiteralPrefix(); len(prefix) > 1 {
		s.findIn(p, text, 0)
		return
	}
	// Any run of the alphabet that is long enough holds one of the bytes tried.
	for i := p.shortest - 1; i < len(text) && s.steps >= 0; i += p.shortest {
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
		if i-start >= p.shortest {
			s.findIn(p, text[:min(i+1, len(text))], max(start-1, 0)) // a byte on each side, for \b, ^ and $
		}
	}
}

// findIn searches from start on. For a pattern such as a.*b|a, each match can
// cost a pass over the rest of the text. So all but the first few are found
// through a reader, which is slower, but shows how much was read.
func (s *search) findIn(p *pattern, text []byte, start int) {
	const few = 4
	found := p.re.FindAllIndex(text[start:], few)
	for _, span := range found {
		s.spans = append(s.spans, [2]int{start + span[0], start + span[1]})
	}
	prefix, _ := p.re.LiteralPrefix()
	for len(found) == few && s.steps >= 0 {
		end := s.spans[len(s.spans)-1][1]
		skip := bytes.Index(text[end:], []byte(prefix))
		if skip < 0 {
			return
		}
		start = end + skip - 1
		rest := bytes.NewReader(text[start:])
		span := p.next.FindReaderIndex(rest)
		s.steps -= int(rest.Size()) - rest.Len()
		if span == nil {
			return
		}
		_, before := utf8.DecodeRune(text[start+span[0]:])
		s.spans = append(s.spans, [2]int{start + span[0] + before, start + span[1]})
	}
}
