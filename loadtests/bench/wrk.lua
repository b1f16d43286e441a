-- Makes wrk pipeline its request, and report in JSON. Arguments: DEPTH [BODY-FILE].
-- There is no response() here: with one, wrk would be far slower than the servers.

function init(arguments)
    if arguments[2] then
        wrk.method = "POST"
        wrk.body = assert(io.open(arguments[2], "rb")):read("*a")
    end

    local depth = tonumber(arguments[1])
    if depth > 1 then
        local batch = string.rep(wrk.format(), depth)
        request = function() return batch end
    end
end

function done(summary, latency)
    local errors = summary.errors
    print(string.format(
        '{"requests": %d, "bytes": %d, "microseconds": %d, "errors": %d, "p50": %d, "p99": %d}',
        summary.requests, summary.bytes, summary.duration,
        errors.connect + errors.read + errors.write + errors.status + errors.timeout,
        latency:percentile(50), latency:percentile(99)))
end
