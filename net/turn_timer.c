#include "net/turn_timer.h"

#include "net/io/loop.h"

/* Reading the CPU time takes a system call, so turns that end within this are timed together. */
#define RESOLUTION MILLISECOND
#define MINUTE (60 * SECOND)

void turn_timer_lap(struct turn_timer *timer, nanos now)
{
	if (now - timer->read_at < RESOLUTION)
		return;
	nanos cpu_time = thread_cpu_time();
	nanos turn = timer->read_at ? cpu_time - timer->cpu_time : 0;
	int64_t minutes = now / MINUTE - timer->read_at / MINUTE;

	if (minutes > 0) {
		timer->longest[1] = minutes == 1 ? timer->longest[0] : 0;
		timer->longest[0] = 0;
	}
	if (turn > timer->longest[0])
		timer->longest[0] = turn;
	timer->long_turns += turn > LONG_TURN;
	timer->read_at = now;
	timer->cpu_time = cpu_time;
}
