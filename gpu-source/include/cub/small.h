// The small headers of CUB, which are one here.
#include <anygpu/cub/teams.h>
