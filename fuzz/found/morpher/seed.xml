<MutexBB></MutexBB><DFG count="3">
<Node idx="4" ALAP="0"BB="entry"><OP>LOAD</OP><Outputs><Output idx="7" nextiter="1" type="I1"/><Output idx="9" type="PS"/></Outputs></Node>
<Node idx="7"><OP>ADD</OP><RecParents><RecParent idx="4"/></RecParents></Node><Node idx="9"/></DFG>
