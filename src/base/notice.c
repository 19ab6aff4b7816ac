#include "base/notice.h"

static notice_printer *print;

void notices_go_to(notice_printer *printer)
{
	print = printer;
}

void notice(const char *sentence)
{
	if (print)
		print("%s", sentence);
}
