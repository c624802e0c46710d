/* One sensor, followed through time: a counter is unwrapped, and a power is integrated. */
#ifndef PMMPI_CHANNEL_H
#define PMMPI_CHANNEL_H

#include "plausibility.h"

enum channel_kind { ENERGY_COUNTER, POWER_GAUGE, THERMOMETER };

enum channel_state { CHANNEL_UNREADABLE, CHANNEL_DOUBTED, CHANNEL_SOUND };

struct power_reading {
    double watts;
    /* 0 in a reading that is absent. */
    uint64_t ns;
};

struct channel {
    enum channel_kind kind;
    /* What it is a part of: see meters.h. */
    int domain;
    /* Joules, watts or degrees Celsius for each unit. A thermometer's raw value is an int64_t. */
    double scale;
    /* Where a counter wraps, or 0 if that isn't known. */
    uint64_t range;
    int refresh_ms;
    bool (*read)(const struct channel *channel, uint64_t *raw);
    /* For `read`. `close` frees it, or is NULL. */
    void *sensor;
    void (*close)(void *sensor);
    char name[96];

    /* The rest starts as 0. */
    enum channel_state state;
    /* A gauge's or a thermometer's. */
    double level;
    double joules;
    struct counter counter;
    struct power_reading sound_power;
    struct power_reading doubted_power;

    /* These are for the reader to clear. Energy went uncounted, or may have. */
    bool has_gap;
    bool may_have_wrapped;
    /* These are the reader's own. */
    bool was_left_out;
    int moves_missed;
};

/* `watts` is the power of what a counter measures, or NaN. `now_ns` is above 0. */
void channel_update(struct channel *channel, double watts, uint64_t now_ns);

#endif
