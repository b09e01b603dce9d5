package wire

import "fmt"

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

	unique bool // refuse an object that repeats a name
	names  nameStack
}

func (s *scanner) fail(at int, problem string) error {
	if s.pos = at; at >= len(s.data) {
		problem = "unexpected end"
	}
	return &SyntaxError{Offset: at, Problem: problem}
}

func (s *scanner) refuse(at int, problem string) error {
	s.pos = at
	return &SyntaxError{Offset: at, Problem: problem, wellFormed: true}
}

// token returns the first byte from i on that is not white space, or 0 at the
// end, and its place.
func token(data []byte, i int) (byte, int) {
	for ; uint(i) < uint(len(data)); i++ {
		if c := data[i]; c > ' ' || c != ' ' && c != '\n' && c != '\r' && c != '\t' {
			return c, i
		}
	}
	return 0, i
}

// peek skips white space and returns the next byte, or 0 at the end.
func (s *scanner) peek() (c byte) {
	c, s.pos = token(s.data, s.pos)
	return c
}

// end checks that only white space remains.
func (s *scanner) end() error {
	if s.peek(); s.pos < len(s.data) {
		return s.fail(s.pos, "text after the value")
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

func (s *scanner) skip() error { return s.walk(nil) }

// A nesting has a bit for each open object (1) or array (0), innermost lowest,
// below the bits of outside.
type nesting uint64

const outside nesting = 0b10

func (n nesting) inObject() bool { return n&1 != 0 }
func (n nesting) isFull() bool   { return n>>63 != 0 }
func (n nesting) closer() byte   { return ']' + byte(n&1)*('}'-']') }

// walk reads any value. If that is an object or array, a function that is not
// nil must consume each value in it, and gets each member's decoded name.
//
// It is one loop with its place in a local variable, since a call for each
// value would cost more than reading it does.
func (s *scanner) walk(each func(name []byte) error) error {
	data, open := s.data, outside
	c, i := token(data, s.pos)
	for {
		// In an object, a name comes first.
		var name []byte
		if open.inObject() {
			if c != '"' {
				return s.fail(i, "expected a name in quotes")
			}
			start := i
			i = plainUntil(data, i+1) + 1
			if s.escapedName = false; !isPlain(data, start, i) {
				escaped, err := s.string(start, i-1)
				if err != nil {
					return err
				}
				i, s.escapedName = s.pos, escaped
			}
			if s.unique || each != nil {
				if name = data[start+1 : i-1]; s.escapedName {
					name = unescape(data[start:i])
				}
				if s.unique && !s.names.add(name) {
					return s.refuse(i, fmt.Sprintf("duplicate key %.64q", string(name)))
				}
			}
			if c, i = token(data, i); c != ':' {
				return s.fail(i, "expected ':'")
			}
			c, i = token(data, i+1)
		}

		// Then comes a value, or the start of one.
		switch {
		case each != nil && open != outside:
			s.pos = i
			if err := each(name); err != nil {
				return err
			}
			i = s.pos
		case c == '"':
			start := i
			if i = plainUntil(data, i+1) + 1; !isPlain(data, start, i) {
				if _, err := s.string(start, i-1); err != nil {
					return err
				}
				i = s.pos
			}
		case c == '{' || c == '[':
			if s.depth == MaxDepth {
				return s.refuse(i, fmt.Sprintf("nested more than %d deep", MaxDepth))
			}
			if open.isFull() {
				s.pos = i
				if err := s.skip(); err != nil {
					return err
				}
				i = s.pos
				break
			}
			inner := open << 1
			if c == '{' {
				inner++
			}
			if c, i = token(data, i+1); c == inner.closer() {
				i++
				break
			}
			if open = inner; s.unique && open.inObject() {
				s.names.enter()
			}
			s.depth++
			continue
		case c == 't' && hasAt(data, i, "true"), c == 'n' && hasAt(data, i, "null"):
			i += 4
		case c == 'f' && hasAt(data, i, "false"):
			i += 5
		default:
			var problem string
			if i, problem = number(data, i); problem != "" {
				return s.fail(i, problem)
			}
		}

		// Then all that ends with it is closed, up to a comma.
		for ; ; open >>= 1 {
			if open == outside {
				s.pos = i
				return nil
			}
			if c, i = token(data, i); c == ',' {
				break
			} else if c != open.closer() {
				return s.fail(i, fmt.Sprintf("expected ',' or %q", open.closer()))
			}
			if i++; s.unique && open.inObject() {
				s.names.leave()
			}
			s.depth--
		}
		c, i = token(data, i+1)
	}
}

func hasAt(data []byte, i int, word string) bool {
	return len(data)-i >= len(word) && string(data[i:i+len(word)]) == word
}

// number returns the end of the number at i, or else the place of its problem.
func number(data []byte, i int) (end int, problem string) {
	if byteAt(data, i) == '-' {
		i++
	}
	if byteAt(data, i) == '0' {
		end = i + 1
	} else if end = digits(data, i); end == i {
		return i, "expected a value"
	}
	if i = end + 1; byteAt(data, end) == '.' {
		if end = digits(data, i); end == i {
			return i, "expected a digit"
		}
	}
	if i = end + 1; byteAt(data, end)|0x20 == 'e' {
		if sign := byteAt(data, i); sign == '+' || sign == '-' {
			i++
		}
		if end = digits(data, i); end == i {
			return i, "expected a digit"
		}
	}
	return end, ""
}

func digits(data []byte, i int) (end int) {
	for byteAt(data, i)-'0' < 10 {
		i++
	}
	return i
}

// byteAt returns 0 past the end.
func byteAt(data []byte, i int) byte {
	if uint(i) < uint(len(data)) {
		return data[i]
	}
	return 0
}
