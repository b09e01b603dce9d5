package store

import "context"

// ServerMemory returns the JSON that was last saved about a server. What another
// secret key sealed is not found, and the server will say it again.
func (s *Store) ServerMemory(ctx context.Context, fingerprint string) ([]byte, error) {
	sealed, err := s.document(ctx, `SELECT memory FROM server_memory WHERE fingerprint = $1`, fingerprint)
	if err != nil {
		return nil, err
	}
	memory, ok := s.Vault.Unseal(string(sealed), memoryBinding(fingerprint))
	if !ok {
		return nil, ErrNotFound
	}
	return memory, nil
}

// SaveServerMemory replaces the JSON about a server. It is sealed, because servers
// repeat their credentials in instructions, descriptions and URIs.
func (s *Store) SaveServerMemory(ctx context.Context, fingerprint string, memory []byte) error {
	return s.exec(ctx, `INSERT INTO server_memory (fingerprint, memory) VALUES ($1, $2)
		ON CONFLICT (fingerprint) DO UPDATE SET memory = excluded.memory`, fingerprint, s.Vault.Seal(memory, memoryBinding(fingerprint)))
}

func memoryBinding(fingerprint string) []byte { return []byte("server memory " + fingerprint) }
