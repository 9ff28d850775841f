-- The H2 workload: load two tables in memory, index them, join and update.
create table customer(id int primary key, name varchar, region int)
    as select x, 'customer ' || x, mod(x, 50) from system_range(1, 5000);
create table purchase(id int primary key, customer int, cents bigint)
    as select x, mod(x * 7919, 5000) + 1, mod(x * 104729, 10000) from system_range(1, 60000);
create index by_customer on purchase(customer);
update purchase set cents = cents + 1 where mod(id, 5) = 0;
select region, count(*), sum(cents) from customer c join purchase p on p.customer = c.id
    group by region order by 3 desc limit 3;
select 'rows=' || count(*) from purchase;
