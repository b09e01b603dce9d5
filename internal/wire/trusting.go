package wire

import (
	"bytes"
	"io"
	"iter"
)

// EachMember yields the names and values of the object that v starts with, and
// nothing for any other value. It is several times as fast as Members on long
// text, because it trusts that the strings have been validated.
func EachMember(v Value) iter.Seq2[string, Value] {
	return func(yield func(string, Value) bool) {
		if s := (scanner{data: v, trusting: true}); s.peek() == '{' {
			_ = s.walk(func(name []byte) error {
				value, err := s.value()
				if err == nil && !yield(string(name), value) {
					return io.EOF
				}
				return err
			})
		}
	}
}

// hop passes over a string by looking only at its quotes. It gives up, having
// moved nowhere, if they come so thick that reading the string is faster.
func (s *scanner) hop() bool {
	const worthAHop = 32 // bytes
	for i, hops := s.pos+1, 0; hops < 8+(i-s.pos)/worthAHop; hops++ {
		n := bytes.IndexByte(s.data[i:], '"')
		if n < 0 {
			break
		}
		slashes := 0
		for s.data[i+n-1-slashes] == '\\' {
			slashes++
		}
		if i += n + 1; slashes%2 == 0 {
			s.pos = i
			return true
		}
	}
	return false
}
