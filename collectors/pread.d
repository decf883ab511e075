#!/usr/sbin/dtrace -s
/*
 * Latency of pread(2), as a record every three seconds.
 *
 *   sudo dtrace -s pread.d [PID] | tee recording | latreport watch
 *
 * Without PID it covers every process.
 */

#pragma D option quiet
#pragma D option defaultargs
#pragma D option switchrate=10hz

syscall::pread*:entry
/$1 == 0 || pid == $1/
{
	self->began = timestamp;
}

syscall::pread*:return
/self->began/
{
	@latency = quantize(timestamp - self->began);
	self->began = 0;
}

/* Counts are cumulative, and the first record is the baseline. */
dtrace:::BEGIN,
profile:::tick-3s,
dtrace:::END
{
	printf("<begin record>\n");
	printf("timestamp, microsec, %d, %Y\n", walltimestamp / 1000, walltimestamp);
	printf("label, pread\nlatencyunit, nanosec\ndatasource, dtrace\n");
	printa(@latency);
	printf("<end record>\n");
}
