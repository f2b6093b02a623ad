#include "host/toolkit.h"

int main(void)
{
    ingot_close_scope(toolkit_open_root());
    return 0;
}
