CREATE TABLE presents (
  player_id VARCHAR(128) COLLATE utf8mb4_bin NOT NULL,
  id VARCHAR(160) COLLATE utf8mb4_bin NOT NULL,
  chest VARCHAR(128) COLLATE utf8mb4_bin NOT NULL,
  amount BIGINT NOT NULL,
  expires_at DATETIME NOT NULL,
  PRIMARY KEY (player_id, id),
  KEY by_expiry (expires_at)
)
