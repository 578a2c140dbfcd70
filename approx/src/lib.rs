//! Control and data independence of protocols, accesses and alarms.
