CREATE TABLE present_box (
  player_id VARBINARY(128) NOT NULL,
  battle_id VARBINARY(128) NOT NULL,
  line INT NOT NULL,
  item VARBINARY(128) NOT NULL,
  amount BIGINT NOT NULL,
  reason VARBINARY(128) NOT NULL,
  opened_at DATETIME,
  PRIMARY KEY (player_id, battle_id, line)
)
