package store

import "context"

// ServerMemory returns the JSON that was last saved about a server.
func (s *Store) ServerMemory(ctx context.Context, fingerprint string) ([]byte, error) {
	return s.document(ctx, `SELECT memory FROM server_memory WHERE fingerprint = $1`, fingerprint)
}

// SaveServerMemory replaces the JSON about a server.
func (s *Store) SaveServerMemory(ctx context.Context, fingerprint string, memory []byte) error {
	return s.exec(ctx, `INSERT INTO server_memory (fingerprint, memory) VALUES ($1, $2)
		ON CONFLICT (fingerprint) DO UPDATE SET memory = excluded.memory`, fingerprint, string(memory))
}
