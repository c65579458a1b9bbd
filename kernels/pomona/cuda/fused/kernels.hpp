// Every kernel that does several layers at once.
#pragma once
