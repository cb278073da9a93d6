-- The gateway's state at version 1. Never edit this: every later version must open it.
CREATE TABLE clients (id TEXT PRIMARY KEY, body TEXT NOT NULL, registered_at REAL NOT NULL, approved INTEGER NOT NULL);
CREATE TABLE requests (id TEXT PRIMARY KEY, body TEXT NOT NULL, expires_at REAL NOT NULL);
CREATE TABLE grants (
    id TEXT PRIMARY KEY, client_id TEXT, name TEXT NOT NULL, redirect_host TEXT, access INTEGER,
    audience TEXT NOT NULL, email TEXT, approved_at REAL NOT NULL, last_used_at REAL, key_id TEXT, disabled_by TEXT
);
CREATE TABLE tokens (
    digest TEXT PRIMARY KEY, kind TEXT NOT NULL, grant_id TEXT NOT NULL REFERENCES grants ON DELETE CASCADE,
    expires_at REAL NOT NULL, spent INTEGER NOT NULL, details TEXT NOT NULL
);
CREATE INDEX tokens_by_grant ON tokens (grant_id);
INSERT INTO clients VALUES ('frozen-client', '{"response_types":["code"],"scope":"wave:read wave:stage wave:edit wave:write","client_name":"Claude","redirect_uris":["https://claude.ai/api/mcp/auth_callback"],"token_endpoint_auth_method":"none","grant_types":["authorization_code","refresh_token"],"client_id":"frozen-client"}', 1799999000.0, 1);
INSERT INTO grants VALUES ('0a1b2c3d', 'frozen-client', 'Claude', 'claude.ai', 2, 'https://books.example.com/mcp', NULL, 1799999100.0, NULL, '9bf8d7c05d37502b', NULL);
INSERT INTO tokens VALUES ('a84d56e8f9b8e5d9ef2ee75a4ed91632641d36c139c4ceab968114661126904e', 'access', '0a1b2c3d', 1800002700.0, 0, '{"scopes": ["wave:edit"]}');
INSERT INTO tokens VALUES ('934845b2d0d20861a10f2a7fb5c70d94bb4febab4df9eb6eb0f5288cb1b61a35', 'refresh', '0a1b2c3d', 1808639100.0, 0, '{"scopes": ["wave:read", "wave:stage", "wave:edit"]}');
PRAGMA user_version = 1;
