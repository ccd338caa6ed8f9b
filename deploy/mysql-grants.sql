-- Guilds use XA, and a node must be able to list the branches that a crashed one left prepared.
GRANT XA_RECOVER_ADMIN ON *.* TO 'lasthit'@'%';
