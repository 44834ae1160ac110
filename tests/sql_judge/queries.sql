-- One query on each line. Rows are compared in any order.

-- Times
select id, date_trunc('minute', began), date_trunc('hour', began), date_trunc('day', began), date_trunc('week', began) from l
select id, date_trunc('month', began), date_trunc('quarter', day), date_trunc('YEAR', ended) from l
select id, year(day), quarter(day), month(began), week(day), day(ended), dayofweek(day), isodow(day), dayofyear(day) from l
select id, hour(began), minute(began), second(ended), epoch(began), dayname(day), monthname(ended), last_day(day) from l
select id, date_diff('second', began, ended), date_diff('minute', began, ended), date_diff('hour', ended, began), datediff('day', began, ended) from l
select id, date_diff('week', opened, day), date_diff('week', day, opened), date_diff('month', opened, began), date_diff('quarter', day, opened), date_diff('year', opened, day) from l join stations using (station)
select id, day - opened, day + km::int, 7 + day, day - 1, day - date '2024-01-01' from l join stations using (station)
select id, ended - began, epoch(ended - began), extract(hour from ended - began), began + (ended - began) from l
select pass, avg(epoch(ended - began)), max(ended - began), count(*) filter (where ended - began > interval '1 day 90 minutes') from l group by pass
select id, began + interval 3 hour, day + interval '1 month', day - interval '2' week, began - interval '1.5 days', day + interval (km) day from l
select id, time_bucket(interval '15 minutes', began), time_bucket(interval '7 days', day), to_timestamp(id * 86399)::timestamp from l
select make_date(2024, 2, id), date_add(day, interval '1 year'), day < current_date, began < now() from l where id < 30
select id, yearweek(day), epoch_ms(began), epoch_ms(id * 99991), began at time zone 'UTC' at time zone 'America/Lima' from l
select id from l where (pass, station) in (('day', 3), ('staff', 4))
select pass, median(began), median(day) from l group by pass
select d, count(id) from generate_series(date '2023-12-18', date '2024-01-03', interval '1 day') t(d) left join l on day = d group by d

-- Text
select id, regexp_extract(agent, '(\d+)\.(\d+)', 2), regexp_extract(agent, '\(.*\)'), regexp_matches(agent, 'IOS', 'i'), regexp_full_match(agent, 'app') from l
select name, regexp_replace(name, '(\w+) (\d+)', '\2$\1'), regexp_replace(name, '[aeiou]', '_', 'g'), regexp_replace(area, 't|h', ''), regexp_extract(area, 'z') from stations
select name, name ~ 'Q.*', name !~ '.*1', name ~* 'gate', name similar to '.*Gate [0-9]' from stations
select id, agent like '%!%' escape '!', agent not like '%x!_8_)' escape '!', agent ilike 'APP/1.%' escape '' from l
select repeat(area, station % 3), repeat('ab', station - 22), len(name), instr(name, ' '), ucase(area) from stations

-- Numbers
select id, fare % 7, fare % 0.3, -fare % 2, km ^ 2, 1 + (km ^ 0.5), trunc(fare), mod(id, 7), round(id, -1), log(id), log(2, id) from l

-- Totals
select station, arg_max(id, began), arg_min(pass, began), max_by(km, id), min_by(id, agent || id) from l group by station
select arg_max(id, began) filter (where pass = 'staff'), arg_min(id, began) filter (where id < 0), any_value(km), mode(pass) from l
select station, quantile_disc(fare, 0.9), quantile_disc(km, 0), quantile_disc(pass, 0.5), quantile_disc(day, 1) from l group by station
select percentile_cont(0.25) within group (order by km), percentile_disc(0.35) within group (order by id) from l
select pass, corr(km, fare), covar_samp(km, id), covar_pop(km, id), stddev_pop(km), var_pop(fare) from l group by pass
select station, count_if(km > 20), sum(fare < 0), bool_and(fare > -2), bool_or(km = 3), count(distinct (pass, km)) from l group by station
select station, string_agg(pass, '>' order by began desc), string_agg(distinct pass order by pass), first(km order by fare, id), last(id order by pass, id) from l group by station
select pass, month(day), count(*), sum(fare) from l group by rollup (pass, month(day))
select area, pass, day, count(*) from l join stations using (station) where id < 40 group by day, cube (area, pass)
select pass, km, count(*) from l group by grouping sets ((pass), (km), ())

-- Windows
select id, sum(fare) over w, avg(km) over w, count(km) over w, min(km) over w, max(agent) over w from l window w as (partition by station order by id rows 3 preceding)
select id, sum(km) over w, count(*) over w, stddev(km) over w, sum(km / 7) over w from l window w as (order by id rows between 2 preceding and 5 following)
select id, sum(km) over w, count(*) over w, first_value(id) over w from l window w as (partition by pass order by id rows between 9 preceding and 4 preceding)
select id, sum(fare) over w, max(fare) over w, last_value(km) over w from l window w as (partition by km order by id desc rows between 1 following and unbounded following)
select id, count(*) over w, sum(fare) over w from l window w as (partition by pass order by began range between interval '7 days' preceding and current row)
select id, count(*) over w, min(day) over w from l window w as (order by km desc range between 2 preceding and 1 following)
select id, count(*) over (order by fare range between 0.5 preceding and 0.25 preceding), count(*) over (order by day range 3 preceding), count(*) over (order by km nulls first range 1 preceding) from l
select id, rank() over w, dense_rank() over w, percent_rank() over w, cume_dist() over w, sum(fare) over w from l window w as (partition by pass order by km)
select id, ntile(7) over w, ntile(100) over w, nth_value(km, 3) over w, lead(km, 2, -1) over w, lag(pass, 0) over w from l window w as (partition by station order by id)
select id, last_value(km ignore nulls) over w, lag(km ignore nulls) over w, first_value(km ignore nulls) over w, count(*) filter (where km > 9) over w from l window w as (order by id)
select day, avg(count(*)) over (order by day rows between 6 preceding and current row) from l group by day
select id from l qualify began - lag(began) over (partition by station order by began) > interval '30 days'

-- Subqueries and listed rows
select name, (select count(*) from l where l.station = s.station and km > 37), (select max(fare) - min(fare) from l where station = s.station + 10) from stations s
select id from l a where fare > (select avg(fare) from l b where b.pass = a.pass and b.day < a.day)
select name, (select id from l where l.station = s.station order by fare desc, id limit 1) from stations s
select id, (select area from stations s where s.station = l.station), (select count(*) from l b where b.km is not distinct from l.km) from l
select pass, count(*), (select sum(km) from l b where b.pass = l.pass) from l group by pass
select name, exists (select 1 from l where l.station = s.station and km = 5) from stations s where area = 'east' or not exists (select 1 from l where l.station = s.station and km = 6)
select id from l where (station, began) in (select station, min(began) from l group by station)
select id, km > all (select km from l where id < 4), km < any (select km from l), km = any (select station from stations), km >= all (select km from l where id < 0) from l
select pass, label, sum(fare * rate) from l join (values ('day', 'visitor', 1), ('member', null, 0.85)) rates(pass, label, rate) using (pass) group by all
values (1, 'a', date '2024-02-29'), (2.5, null, null)
select * from generate_series(10, -3, -4)
