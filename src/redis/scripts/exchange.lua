-- One node's whole business with a battle's inbox. Running it twice does no harm.
--
-- KEYS[1]  the inbox, a hash: `head`, `order`, `turn`, `turnAt`, and a slot `@<node>` for each node's batch
-- ARGV[1]  this node
-- ARGV[2]  the last position that it has folded
-- ARGV[3]  the serial of its outstanding batch, or 0 for none
-- ARGV[4]  that batch's commands
-- ARGV[5]  the latest stamp that it may get
-- ARGV[6]  how long a turn lasts in milliseconds; 0 gives the turn up
-- ARGV[7]  PUBLISH or SPUBLISH
-- ARGV[8]  the battle's channel
-- ARGV[9]  a committed segment to publish, or ''
-- ARGV[10…] pairs of a node and the serial of its batch that is in the log
--
-- Returns the highest position that any node has reported, Redis's time in milliseconds, and how many nodes
-- heard the segment, or -1 if there was none. If this node has the turn, each node with a batch follows, with
-- its slot: `<order> <serial> <stamp> <commands>`.

local inbox, node = KEYS[1], ARGV[1]
local time = redis.call('TIME')
local now = time[1] .. string.format('%03d', math.floor(time[2] / 1000))

local fields, slots = {}, {}
local flat = redis.call('HGETALL', inbox)
for i = 1, #flat, 2 do
  if string.sub(flat[i], 1, 1) == '@' then slots[string.sub(flat[i], 2)] = flat[i + 1] else fields[flat[i]] = flat[i + 1] end
end

local function serialIn(slot)
  return slot and tonumber(string.match(slot, '^%d+ (%d+)')) or 0
end

for i = 10, #ARGV, 2 do
  if slots[ARGV[i]] and serialIn(slots[ARGV[i]]) <= tonumber(ARGV[i + 1]) then
    slots[ARGV[i]] = nil
    redis.call('HDEL', inbox, '@' .. ARGV[i])
  end
end

local head = math.max(tonumber(fields.head) or 0, tonumber(ARGV[2]))
local order = tonumber(fields.order) or 0
local changes = { 'head', head }
local function change(field, value)
  changes[#changes + 1] = field
  changes[#changes + 1] = value
end

-- A batch that is pushed again keeps its place and its stamp.
if tonumber(ARGV[3]) > serialIn(slots[node]) then
  local stamp = tonumber(ARGV[5]) < tonumber(now) and ARGV[5] or now
  slots[node] = string.format('%d ', order + 1) .. ARGV[3] .. ' ' .. stamp .. ' ' .. ARGV[4]
  change('order', order + 1)
  change('@' .. node, slots[node])
end

local reply = { head, now, -1 }
local turnMs = tonumber(ARGV[6])
-- Measured both ways, so that a clock set back can't stretch a turn.
local free = (fields.turn or '') == '' or math.abs(now - fields.turnAt) >= turnMs
if turnMs > 0 and next(slots) and (free or fields.turn == node) then
  change('turn', node)
  change('turnAt', now)
  for owner, slot in pairs(slots) do
    reply[#reply + 1] = owner
    reply[#reply + 1] = slot
  end
elseif fields.turn == node then
  change('turn', '')
end

redis.call('HSET', inbox, unpack(changes))
redis.call('PEXPIRE', inbox, 10000)
if ARGV[9] ~= '' then reply[3] = redis.call(ARGV[7], ARGV[8], ARGV[9]) end
return reply
