-- Makes wrk pipeline its request, and report in JSON. Arguments: DEPTH STATUS REQUESTS-FILE.
-- The file may hold requests to send in turn, each after its size and a colon.
-- There is no response() here: with one, wrk would be far slower than the servers.

local threads = {}

function setup(thread)
    table.insert(threads, thread)
end

function init(arguments)
    status = tonumber(arguments[2])

    local depth, file, batches = tonumber(arguments[1]), assert(io.open(arguments[3], "rb")), {}
    for size in file:lines("*n") do
        file:read(1)
        table.insert(batches, string.rep(file:read(size), depth))
    end
    if #batches == 0 then batches = {string.rep(wrk.format(), depth)} end

    -- wrk asks this once, where it would copy what request() gives each time.
    if #batches == 1 and depth == 1 then
        wrk.format = function() return batches[1] end
        return
    end

    local turn = 0
    request = function()
        turn = turn % #batches + 1
        return batches[turn]
    end
end

function done(summary, latency)
    local errors = summary.errors
    local expected_failures = threads[1]:get("status") >= 400 and summary.requests or 0
    print(string.format(
        '{"requests": %d, "bytes": %d, "microseconds": %d, "errors": %d, "p50": %d, "p99": %d}',
        summary.requests, summary.bytes, summary.duration,
        errors.connect + errors.read + errors.write + errors.timeout +
            math.abs(errors.status - expected_failures),
        latency:percentile(50), latency:percentile(99)))
end
