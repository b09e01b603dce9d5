// Package faults has only tests. They put misbehaving servers, misbehaving clients
// and overload on a whole gateway.
package faults
