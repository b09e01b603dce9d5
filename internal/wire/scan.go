package wire

import (
	"bytes"
	"fmt"
)

// MaxDepth is the deepest nesting of objects and arrays in one message.
const MaxDepth = 1000

// A SyntaxError reports JSON that is malformed or cannot be read in one way only.
type SyntaxError struct {
	Offset  int
	Problem string

	wellFormed bool // it breaks a rule or a limit, but not the grammar
}

func (e *SyntaxError) Error() string {
	return fmt.Sprintf("invalid JSON at byte %d: %s", e.Offset, e.Problem)
}

// A scanner walks JSON (RFC 8259) without decoding it. Each method starts at
// the first byte of what it reads and stops just after the last.
type scanner struct {
	data  []byte
	pos   int
	depth int

	uris        int  // how many strings so far may concern a URI
	escapedName bool // of the member being read

	trusting bool // the strings are known to be valid

	arguments Object // see Message

	unique bool     // refuse an object that repeats a name
	names  [][]byte // the names seen so far in each open object
}

func (s *scanner) fail(problem string) error {
	if s.pos >= len(s.data) {
		problem = "unexpected end"
	}
	return &SyntaxError{Offset: s.pos, Problem: problem}
}

func (s *scanner) refuse(problem string) error {
	return &SyntaxError{Offset: s.pos, Problem: problem, wellFormed: true}
}

// peek skips white space and returns the next byte, or 0 at the end.
func (s *scanner) peek() byte {
	for ; s.pos < len(s.data); s.pos++ {
		if c := s.data[s.pos]; c > ' ' || c != ' ' && c != '\n' && c != '\r' && c != '\t' {
			return c
		}
	}
	return 0
}

// end checks that only white space remains.
func (s *scanner) end() error {
	if s.peek(); s.pos < len(s.data) {
		return s.fail("text after the value")
	}
	return nil
}

// value reads any value and returns its bytes.
func (s *scanner) value() (Value, error) {
	s.peek()
	start := s.pos
	err := s.skip()
	return s.data[start:s.pos:s.pos], err
}

func (s *scanner) skip() error {
	switch s.peek() {
	case '"':
		if s.trusting && s.hop() {
			return nil
		}
		_, err := s.string()
		return err
	case '{':
		return s.object(nil)
	case '[':
		return s.array(nil)
	case 't':
		return s.literal("true")
	case 'f':
		return s.literal("false")
	case 'n':
		return s.literal("null")
	}
	return s.number()
}

// open enters an object or array, and reports whether it has any content.
func (s *scanner) open(closer byte) (more bool, err error) {
	if s.depth == MaxDepth {
		return false, s.refuse(fmt.Sprintf("nested more than %d deep", MaxDepth))
	}
	if s.pos++; s.peek() == closer {
		s.pos++
		return false, nil
	}
	s.depth++
	return true, nil
}

// next reads what follows a member or element, and reports whether another comes.
func (s *scanner) next(closer byte) (more bool, err error) {
	switch s.peek() {
	case ',':
		s.pos++
		return true, nil
	case closer:
		s.pos++
		s.depth--
		return false, nil
	}
	return false, s.fail(fmt.Sprintf("expected ',' or %q", closer))
}

// array reads an array. The function, unless nil, must consume each element.
func (s *scanner) array(element func() error) error {
	more, err := s.open(']')
	for ; more; more, err = s.next(']') {
		if element == nil {
			err = s.skip()
		} else {
			err = element()
		}
		if err != nil {
			return err
		}
	}
	return err
}

// object reads an object. The function, unless nil, gets each decoded name and
// must consume its value.
func (s *scanner) object(member func(name []byte) error) error {
	seen := nameSet{first: len(s.names)}
	more, err := s.open('}')
	for ; more; more, err = s.next('}') {
		if s.peek() != '"' {
			return s.fail("expected a name in quotes")
		}
		start := s.pos
		escaped, err := s.string()
		if err != nil {
			return err
		}
		name := s.data[start+1 : s.pos-1]
		if s.escapedName = escaped; escaped && (s.unique || member != nil) {
			name = unescape(s.data[start:s.pos])
		}
		if s.unique && !seen.add(s, name) {
			return s.refuse(fmt.Sprintf("duplicate key %.64q", string(name)))
		}
		if s.peek() != ':' {
			return s.fail("expected ':'")
		}
		s.pos++
		if member == nil {
			err = s.skip()
		} else {
			err = member(name)
		}
		if err != nil {
			return err
		}
	}
	s.names = s.names[:seen.first]
	return err
}

// A nameSet holds one object's names: on the scanner's stack while they are
// few, then in a map, so that a huge object still takes linear time.
type nameSet struct {
	first int
	many  map[string]struct{}
}

// add reports whether name is new.
func (n *nameSet) add(s *scanner, name []byte) bool {
	few := s.names[n.first:]
	for _, other := range few {
		if bytes.Equal(name, other) {
			return false
		}
	}
	if len(few) < 32 {
		s.names = append(s.names, name)
		return true
	}
	if n.many == nil {
		n.many = map[string]struct{}{}
	}
	before := len(n.many)
	n.many[string(name)] = struct{}{}
	return len(n.many) > before
}

func (s *scanner) literal(word string) error {
	if !bytes.HasPrefix(s.data[s.pos:], []byte(word)) {
		return s.fail("expected a value")
	}
	s.pos += len(word)
	return nil
}

func (s *scanner) number() error {
	s.accept('-')
	if !s.accept('0') && !s.digits() {
		return s.fail("expected a value")
	}
	if s.accept('.') && !s.digits() {
		return s.fail("expected a digit")
	}
	if s.accept('e') || s.accept('E') {
		_ = s.accept('+') || s.accept('-')
		if !s.digits() {
			return s.fail("expected a digit")
		}
	}
	return nil
}

func (s *scanner) accept(c byte) bool {
	if s.pos < len(s.data) && s.data[s.pos] == c {
		s.pos++
		return true
	}
	return false
}

func (s *scanner) digits() bool {
	start := s.pos
	for s.pos < len(s.data) && s.data[s.pos]-'0' < 10 {
		s.pos++
	}
	return s.pos > start
}
