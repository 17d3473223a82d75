//! Dates, timestamps and intervals. Timestamps are read in the session's time zone.

functions! {
    /// A date some months later.
    add_months(date, months: value);
    /// The same moment on another zone's clock.
    convert_timezone(from_zone: value, to_zone: value, local_time);
    /// The date when the query began.
    current_date();
    /// The moment when the query began.
    current_timestamp();
    /// The session's time zone.
    current_timezone();
    /// The clock time when the query began, with no zone.
    localtimestamp();
    /// A date some days later.
    date_add(date, days: value);
    /// A date some days earlier.
    date_sub(date, days: value);
    /// As text, in a pattern such as `yyyy-MM-dd`.
    date_format(time, pattern: value);
    /// The date this many days after 1970-01-01.
    date_from_unix_date(days);
    /// A field such as `YEAR`, from a date, timestamp or interval.
    date_part(field: value, source);
    /// A timestamp rounded down to a unit such as `HOUR`.
    date_trunc(unit: value, time);
    /// The number of days from `start` to `end`.
    datediff(end, start);
    /// The weekday's three-letter name.
    dayname(date);
    /// The day of the month.
    dayofmonth(date);
    /// The weekday, from 1 for Sunday.
    dayofweek(date);
    /// The day of the year.
    dayofyear(date);
    /// Seconds since 1970 as text.
    from_unixtime(seconds, pattern: value);
    /// Shifts a UTC clock time to a zone's.
    from_utc_timestamp(time, zone: value);
    /// Shifts a zone's clock time to UTC.
    to_utc_timestamp(time, zone: value);
    /// The hour.
    hour(time);
    /// The last day of its month.
    last_day(date);
    /// A date from its fields.
    make_date(year: value, month: value, day: value);
    /// A day-time interval.
    make_dt_interval(days: value, hours: value, minutes: value, seconds: value);
    /// A calendar interval.
    make_interval(years: value, months: value, weeks: value, days: value, hours: value, minutes: value, seconds: value);
    /// A time of day from its fields.
    make_time(hour: value, minute: value, second: value);
    /// A timestamp from its fields.
    make_timestamp(year: value, month: value, day: value, hour: value, minute: value, second: value);
    /// [`make_timestamp`], or null where it would fail.
    try_make_timestamp(year: value, month: value, day: value, hour: value, minute: value, second: value);
    /// A timestamp with no zone, from its fields.
    make_timestamp_ntz(year: value, month: value, day: value, hour: value, minute: value, second: value);
    /// A year-month interval.
    make_ym_interval(years: value, months: value);
    /// The minute.
    minute(time);
    /// The month, from 1.
    month(date);
    /// The month's three-letter name.
    monthname(date);
    /// The months from `start` to `end`, with a fraction.
    months_between(end, start);
    /// The first later date on a weekday such as `Mon`.
    next_day(date, weekday: value);
    /// The quarter, from 1.
    quarter(date);
    /// The whole second.
    second(time);
    /// A grouping key for bursts of rows less than `gap` apart.
    session_window(time, gap: value);
    /// The moment this many microseconds after 1970 began.
    timestamp_micros(micros);
    /// The moment this many milliseconds after 1970 began.
    timestamp_millis(millis);
    /// The moment this many seconds after 1970 began.
    timestamp_seconds(seconds);
    /// Parses a date.
    to_date(text, pattern: value);
    /// Parses a timestamp.
    to_timestamp(text, pattern: value);
    /// [`to_timestamp`], or null where it would fail.
    try_to_timestamp(text, pattern: value);
    /// Parses a timestamp with no zone.
    to_timestamp_ntz(text, pattern: value);
    /// A date rounded down to a unit such as `MONTH`.
    trunc(date, unit: value);
    /// Days since 1970-01-01.
    unix_date(date);
    /// Microseconds since 1970 began.
    unix_micros(time);
    /// Whole milliseconds since 1970 began.
    unix_millis(time);
    /// Whole seconds since 1970 began.
    unix_seconds(time);
    /// Parses text into seconds since 1970 began.
    unix_timestamp(text, pattern: value);
    /// The weekday, from 0 for Monday.
    weekday(date);
    /// The ISO week number.
    weekofyear(date);
    /// A grouping key for consecutive spans such as `10 minutes`.
    window(time, duration: value);
    /// The last moment in a [`window`].
    window_time(window);
    /// The year.
    year(date);
}
