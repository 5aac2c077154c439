/* GNU ld script. Linking this adds the object that starts the agent, and the agent itself. */
INPUT(libxray_agent_start.o libxray_agent_core.a)
ASSERT(DEFINED(_DYNAMIC), "xray-agent does not support fully static programs")
