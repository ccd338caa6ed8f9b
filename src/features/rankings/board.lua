-- Everything that is done to one board of one event. Running any of it twice does no harm.
--
-- KEYS[1]  a sorted set. The score is the total, negated, and the member is `<arrival, 16 digits><id>`, so
--          ascending order is best first, with ties to the earlier.
-- KEYS[2]  a hash: `@<id>` is `<results> <member>`, `size` counts those, and `results` adds their results up.
--          `whole` says that the board may be shown, `scanning` that it is being rebuilt, and `checkAt` when
--          it is next compared with MySQL.
-- ARGV[1]  how long the keys last from now, in milliseconds
-- ARGV[2]  one of the operations below; the rest are its arguments

local set, hash = KEYS[1], KEYS[2]
local time = redis.call('TIME')
local now = time[1] * 1000 + math.floor(time[2] / 1000)
local operations = {}

local function number(field)
  return tonumber(redis.call('HGET', hash, field) or 0)
end

local function find(id)
  return string.match(redis.call('HGET', hash, '@' .. id) or '', '^(%d+) (.*)$')
end

local function checkAfter(ms)
  redis.call('HSET', hash, 'checkAt', string.format('%d', now + ms))
end

-- Takes an ID, its count of results, its score and its member, any number of times. An older total is ignored.
function operations.write()
  for at = 3, #ARGV, 4 do
    local id, results, score, member = ARGV[at], ARGV[at + 1], ARGV[at + 2], ARGV[at + 3]
    local oldResults, oldMember = find(id)
    local added = results - (oldResults or 0)
    if added > 0 then
      redis.call('HSET', hash, '@' .. id, results .. ' ' .. member)
      redis.call('HINCRBY', hash, 'results', added)
      if oldMember then redis.call('ZREM', set, oldMember) else redis.call('HINCRBY', hash, 'size', 1) end
      redis.call('ZADD', set, score, member)
    end
  end
  return 0
end

-- Takes the time between checks, an ID or '' for the top, and how many ranks to give before and after it.
-- Then an ID, a score and a member for each total to show in place of the stored one; a score of 0 hides the ID.
-- Returns `whole`, whether the caller should check the board, its size, the first index, then members and scores.
function operations.read()
  local due = now >= number('checkAt')
  if due then checkAfter(ARGV[3]) end
  -- The corrections are made in the set, so that Redis ranks them, and undone before anything else can see them.
  local corrected, undo = {}, {}
  for at = 7, #ARGV, 3 do
    local id, score, member = ARGV[at], ARGV[at + 1], ARGV[at + 2]
    local _, stored = find(id)
    if stored then
      corrected[id] = member
      undo[#undo + 1] = { member, stored, redis.call('ZSCORE', set, stored) }
      redis.call('ZREM', set, stored)
      if score ~= '0' then redis.call('ZADD', set, score, member) end
    end
  end
  local centre, first, rows = 0, 0, {}
  if ARGV[4] ~= '' then
    local member = corrected[ARGV[4]] or select(2, find(ARGV[4]))
    centre = member and redis.call('ZRANK', set, member)
  end
  if centre then
    first = math.max(0, centre - ARGV[5])
    rows = redis.call('ZRANGE', set, first, centre + ARGV[6], 'WITHSCORES')
  end
  local size = redis.call('ZCARD', set)
  for _, change in ipairs(undo) do
    redis.call('ZREM', set, change[1])
    redis.call('ZADD', set, change[3], change[2])
  end
  return { number('whole'), due and 1 or 0, size, first, rows }
end

-- Takes how many results MySQL says have been written here. Returns 1 if the board has as many; else a scan begins.
function operations.verify()
  local whole = number('results') >= tonumber(ARGV[3])
  redis.call('HSET', hash, whole and 'whole' or 'scanning', 1)
  return whole and 1 or 0
end

-- Takes the time until the next check. A board that was wiped during the scan stays incomplete.
function operations.scanned()
  if redis.call('HDEL', hash, 'scanning') == 0 then return 0 end
  redis.call('HSET', hash, 'whole', 1)
  checkAfter(ARGV[3])
  return 1
end

-- One key can be evicted without the other.
if number('size') ~= redis.call('ZCARD', set) then redis.call('UNLINK', set, hash) end
local answer = operations[ARGV[2]]()
redis.call('PEXPIRE', set, ARGV[1])
redis.call('PEXPIRE', hash, ARGV[1])
return answer
