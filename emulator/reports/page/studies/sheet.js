// A page of results is written whole by qroute, so only its theme needs a script.

import { offerThemes } from "../theme.js";

offerThemes();
