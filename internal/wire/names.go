package wire

import "bytes"

// A nameStack holds the names seen so far in each open object. An object's
// first few are searched in turn, and the rest in a map, so that a huge one
// still takes linear time.
type nameStack struct {
	few   []seenName
	first int                         // in few, of the innermost object
	rest  map[int]map[string]struct{} // by the object's first
}

type seenName struct {
	text  []byte
	first int // of its object
}

const fewNames = 32

// enter begins an object, which must get a name before another is entered.
func (n *nameStack) enter() { n.first = len(n.few) }

func (n *nameStack) leave() {
	if len(n.few)-n.first == fewNames {
		delete(n.rest, n.first)
	}
	if n.few = n.few[:n.first]; n.first > 0 {
		n.first = n.few[n.first-1].first
	}
}

// add reports whether name is new to the innermost object.
func (n *nameStack) add(name []byte) bool {
	own := n.few[n.first:]
	for i := range own {
		// Comparing one byte first spares most calls.
		if other := own[i].text; len(other) == len(name) && byteAt(other, 0) == byteAt(name, 0) && bytes.Equal(other, name) {
			return false
		}
	}
	if len(own) == fewNames {
		return n.addToRest(name)
	}
	n.few = append(n.few, seenName{name, n.first})
	return true
}

func (n *nameStack) addToRest(name []byte) bool {
	if n.rest == nil {
		n.rest = map[int]map[string]struct{}{}
	}
	own := n.rest[n.first]
	if own == nil {
		own = map[string]struct{}{}
		n.rest[n.first] = own
	}
	before := len(own)
	own[string(name)] = struct{}{}
	return len(own) > before
}
