/* GNU ld script. Linking -lxray_agent adds the object that starts the agent, and the library. */
INPUT(libxray_agent_start.o libxray_agent.so.1)
